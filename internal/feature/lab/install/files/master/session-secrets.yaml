apiVersion: v1
kind: SessionSecrets
secrets:
- authentication: "{{.SessionSecret}}"
  encryption: "{{.SessionSecret}}"

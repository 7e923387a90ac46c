{{file "accounts.yaml"}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: ledger{{.Number}}, namespace: accounts}
spec:
  replicas: 1
  selector: {app: ledger{{.Number}}}
  template:
    metadata:
      labels: {app: ledger{{.Number}}}
    spec:
      nodeName: {{json .Host.NodeName}}
      containers:
      - name: ledger
        image: docker-registry.default.svc:5000/accounts/ledger:latest
        volumeMounts:
        - {name: data, mountPath: /var/lib/ledger}
      volumes:
      - {name: data, emptyDir: {}}

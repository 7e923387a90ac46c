{{range $name := list "team" "platform"}}
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: {{$name}}{{$.Number}}, namespace: accounts}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: ledger{{$.Number}}}
---
{{end}}

apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: ledger{{.Number}}, namespace: accounts}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: ledger{{.Number}}}

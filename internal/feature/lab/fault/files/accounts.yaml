apiVersion: v1
kind: Namespace
metadata:
  name: accounts
  annotations: {openshift.io/node-selector: ""}

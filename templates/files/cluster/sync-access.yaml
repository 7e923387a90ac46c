apiVersion: v1
kind: Namespace
metadata:
  name: openshift-node
  annotations:
    # Empty, so that the cluster's default node selector does not apply.
    openshift.io/node-selector: ""
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: openshift-node
  name: sync
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: openshift-node
  name: sync-node-config-reader-binding
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "system:node-config-reader"}
subjects:
- {kind: ServiceAccount, namespace: openshift-node, name: sync}

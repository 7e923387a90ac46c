apiVersion: v1
items:
- allowHostDirVolumePlugin: false
  allowHostIPC: false
  allowHostNetwork: false
  allowHostPID: false
  allowHostPorts: false
  allowPrivilegedContainer: false
  apiVersion: security.openshift.io/v1
  fsGroup:
    type: RunAsAny
  groups:
  - system:cluster-admins
  kind: SecurityContextConstraints
  metadata:
    creationTimestamp: "2027-01-02T15:05:35Z"
    name: anyuid
    resourceVersion: "9"
    selfLink: /apis/security.openshift.io/v1/securitycontextconstraints/anyuid
    uid: 2fbb5e12-a7ef-11e8-959a-131bcb9e42fd
  priority: 10
  readOnlyRootFilesystem: false
  requiredDropCapabilities:
  - MKNOD
  runAsUser:
    type: RunAsAny
  seLinuxContext:
    type: MustRunAs
  supplementalGroups:
    type: RunAsAny
  users: []
  volumes:
  - configMap
  - downwardAPI
  - emptyDir
  - persistentVolumeClaim
  - projected
  - secret
- allowHostDirVolumePlugin: true
  allowHostIPC: true
  allowHostNetwork: true
  allowHostPID: true
  allowHostPorts: true
  allowPrivilegedContainer: false
  apiVersion: security.openshift.io/v1
  fsGroup:
    type: MustRunAs
  groups: []
  kind: SecurityContextConstraints
  metadata:
    creationTimestamp: "2027-01-02T15:05:35Z"
    name: hostaccess
    resourceVersion: "10"
    selfLink: /apis/security.openshift.io/v1/securitycontextconstraints/hostaccess
    uid: da564d4f-bfc2-11e8-b20e-7100711c611c
  readOnlyRootFilesystem: false
  requiredDropCapabilities:
  - KILL
  - MKNOD
  - SETUID
  - SETGID
  runAsUser:
    type: MustRunAsRange
  seLinuxContext:
    type: MustRunAs
  supplementalGroups:
    type: RunAsAny
  users: []
  volumes:
  - configMap
  - downwardAPI
  - emptyDir
  - hostPath
  - persistentVolumeClaim
  - projected
  - secret
- allowHostDirVolumePlugin: true
  allowHostIPC: false
  allowHostNetwork: false
  allowHostPID: false
  allowHostPorts: false
  allowPrivilegedContainer: false
  apiVersion: security.openshift.io/v1
  fsGroup:
    type: RunAsAny
  groups: []
  kind: SecurityContextConstraints
  metadata:
    creationTimestamp: "2027-01-02T15:05:35Z"
    name: hostmount-anyuid
    resourceVersion: "11"
    selfLink: /apis/security.openshift.io/v1/securitycontextconstraints/hostmount-anyuid
    uid: 8f65dc38-9141-11e8-a35c-cafc12f8a0b3
  readOnlyRootFilesystem: false
  requiredDropCapabilities:
  - MKNOD
  runAsUser:
    type: RunAsAny
  seLinuxContext:
    type: MustRunAs
  supplementalGroups:
    type: RunAsAny
  users:
  - system:serviceaccount:openshift-infra:pv-recycler-controller
  volumes:
  - configMap
  - downwardAPI
  - emptyDir
  - hostPath
  - nfs
  - persistentVolumeClaim
  - projected
  - secret
- allowHostDirVolumePlugin: false
  allowHostIPC: false
  allowHostNetwork: true
  allowHostPID: false
  allowHostPorts: true
  allowPrivilegedContainer: false
  apiVersion: security.openshift.io/v1
  fsGroup:
    type: MustRunAs
  groups: []
  kind: SecurityContextConstraints
  metadata:
    creationTimestamp: "2027-01-02T15:05:35Z"
    name: hostnetwork
    resourceVersion: "132"
    selfLink: /apis/security.openshift.io/v1/securitycontextconstraints/hostnetwork
    uid: 0f71a9e7-6b69-11e8-b2e4-feef9c44b9cd
  readOnlyRootFilesystem: false
  requiredDropCapabilities:
  - KILL
  - MKNOD
  - SETUID
  - SETGID
  runAsUser:
    type: MustRunAsRange
  seLinuxContext:
    type: MustRunAs
  supplementalGroups:
    type: MustRunAs
  users:
  - system:serviceaccount:default:router
  volumes:
  - configMap
  - downwardAPI
  - emptyDir
  - persistentVolumeClaim
  - projected
  - secret
- allowHostDirVolumePlugin: false
  allowHostIPC: false
  allowHostNetwork: false
  allowHostPID: false
  allowHostPorts: false
  allowPrivilegedContainer: false
  apiVersion: security.openshift.io/v1
  fsGroup:
    type: RunAsAny
  groups: []
  kind: SecurityContextConstraints
  metadata:
    creationTimestamp: "2027-01-02T15:05:35Z"
    name: nonroot
    resourceVersion: "13"
    selfLink: /apis/security.openshift.io/v1/securitycontextconstraints/nonroot
    uid: a0a142d9-cbde-11e8-864c-f35409f2fbed
  readOnlyRootFilesystem: false
  requiredDropCapabilities:
  - KILL
  - MKNOD
  - SETUID
  - SETGID
  runAsUser:
    type: MustRunAsNonRoot
  seLinuxContext:
    type: MustRunAs
  supplementalGroups:
    type: RunAsAny
  users: []
  volumes:
  - configMap
  - downwardAPI
  - emptyDir
  - persistentVolumeClaim
  - projected
  - secret
- allowHostDirVolumePlugin: true
  allowHostIPC: true
  allowHostNetwork: true
  allowHostPID: true
  allowHostPorts: true
  allowPrivilegedContainer: true
  allowedCapabilities:
  - '*'
  apiVersion: security.openshift.io/v1
  fsGroup:
    type: RunAsAny
  groups:
  - system:cluster-admins
  - system:masters
  - system:nodes
  kind: SecurityContextConstraints
  metadata:
    creationTimestamp: "2027-01-02T15:05:35Z"
    name: privileged
    resourceVersion: "14"
    selfLink: /apis/security.openshift.io/v1/securitycontextconstraints/privileged
    uid: 7d8b960e-bfc9-11e8-83ff-999c5bb5145c
  readOnlyRootFilesystem: false
  runAsUser:
    type: RunAsAny
  seLinuxContext:
    type: RunAsAny
  seccompProfiles:
  - '*'
  supplementalGroups:
    type: RunAsAny
  users:
  - system:admin
  - system:serviceaccount:openshift-infra:build-controller
  volumes:
  - '*'
- allowHostDirVolumePlugin: false
  allowHostIPC: false
  allowHostNetwork: false
  allowHostPID: false
  allowHostPorts: false
  allowPrivilegedContainer: false
  apiVersion: security.openshift.io/v1
  fsGroup:
    type: MustRunAs
  groups:
  - system:authenticated
  kind: SecurityContextConstraints
  metadata:
    creationTimestamp: "2027-01-02T15:05:35Z"
    name: restricted
    resourceVersion: "15"
    selfLink: /apis/security.openshift.io/v1/securitycontextconstraints/restricted
    uid: 88c24be9-50db-11e8-8bef-c20823fff84c
  readOnlyRootFilesystem: false
  requiredDropCapabilities:
  - KILL
  - MKNOD
  - SETUID
  - SETGID
  runAsUser:
    type: MustRunAsRange
  seLinuxContext:
    type: MustRunAs
  supplementalGroups:
    type: RunAsAny
  users: []
  volumes:
  - configMap
  - downwardAPI
  - emptyDir
  - persistentVolumeClaim
  - projected
  - secret
kind: List
metadata:
  resourceVersion: ""
  selfLink: ""

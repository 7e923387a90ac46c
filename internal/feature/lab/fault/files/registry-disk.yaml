apiVersion: v1
kind: PersistentVolume
metadata: {name: registry-disk}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  claimRef: {namespace: default, name: registry-disk}
  gcePersistentDisk: {pdName: registry, fsType: ext4}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: registry-disk, namespace: default}
spec:
  accessModes: [ReadWriteOnce]
  volumeName: registry-disk
  resources:
    requests: {storage: 100Gi}

{{- $object := eq .RegistryStorage "object"}}
{{- $claim := and .RegistryStorage (not $object)}}
{{- if $claim}}
apiVersion: v1
kind: PersistentVolume
metadata: {name: registry-volume}
spec:
  capacity: {storage: 5Gi}
  accessModes: [{{if .RegistryDisk}}ReadWriteOnce{{else}}ReadWriteMany{{end}}]
  persistentVolumeReclaimPolicy: Retain
  claimRef: {namespace: default, name: registry-claim}
{{- if eq .RegistryStorage "hostpath"}}
  hostPath: {path: /var/lib/openshift_volumes}
{{- else if eq .RegistryStorage "glusterfs"}}
  glusterfs: {endpoints: glusterfs-registry-endpoints, path: glusterfs-registry-volume}
{{- else if eq .RegistryStorage "openstack"}}
  cinder: {volumeID: registry, fsType: ext4}
{{- else if eq .RegistryStorage "vsphere"}}
  vsphereVolume: {volumePath: registry.vmdk}
{{- else}}
  nfs: {server: nfs.example.com, path: /exports/registry}
{{- end}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: registry-claim, namespace: default}
spec:
  accessModes: [{{if .RegistryDisk}}ReadWriteOnce{{else}}ReadWriteMany{{end}}]
  volumeName: registry-volume
  resources:
    requests: {storage: 5Gi}
---
{{- else if $object}}
apiVersion: v1
kind: Secret
metadata: {name: registry-config, namespace: default}
type: Opaque
stringData:
  config.yml: "{version: 0.1, storage: {s3: {bucket: registry}}}"
---
{{- end}}
apiVersion: v1
kind: ServiceAccount
metadata: {name: registry, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: registry-registry-role}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:registry"}
subjects:
- {kind: ServiceAccount, name: registry, namespace: default}
---
apiVersion: v1
kind: Secret
metadata: {name: registry-certificates, namespace: default}
type: Opaque
data:
  registry.crt: {{json .RegistryCertificate.Cert}}
  registry.key: {{json .RegistryCertificate.Key}}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: docker-registry
  namespace: default
  labels: {docker-registry: default}
spec:
  replicas: {{.RegistryReplicas}}
  selector: {docker-registry: default}
  strategy:
    type: Rolling
    rollingParams: {maxSurge: 25%, maxUnavailable: 25%, timeoutSeconds: 600}
  triggers:
  - type: ConfigChange
  template:
    metadata:
      labels: {docker-registry: default}
    spec:
      serviceAccountName: registry
      nodeSelector: {{json .RegistrySelector}}
      containers:
      - name: registry
        image: {{json (.Image "docker-registry")}}
        env:
        - {name: REGISTRY_HTTP_ADDR, value: ":5000"}
        - {name: REGISTRY_OPENSHIFT_SERVER_ADDR, value: "docker-registry.default.svc:5000"}
        - {name: REGISTRY_HTTP_TLS_CERTIFICATE, value: /etc/secrets/registry.crt}
        - {name: REGISTRY_HTTP_TLS_KEY, value: /etc/secrets/registry.key}
{{- if $object}}
        - {name: REGISTRY_CONFIGURATION_PATH, value: /etc/registry/config.yml}
{{- end}}
        ports:
        - {containerPort: 5000, protocol: TCP}
        readinessProbe:
          httpGet: {path: /healthz, port: 5000, scheme: HTTPS}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
        volumeMounts:
        - {name: registry-storage, mountPath: /registry}
        - {name: registry-certificates, mountPath: /etc/secrets}
{{- if $object}}
        - {name: docker-config, mountPath: /etc/registry}
{{- end}}
      volumes:
{{- if $object}}
      - name: docker-config
        secret: {secretName: registry-config}
{{- end}}
      # With object storage the installer leaves the emptyDir in place, unused.
      - name: registry-storage
{{- if $claim}}
        persistentVolumeClaim: {claimName: registry-claim}
{{- else}}
        emptyDir: {}
{{- end}}
      - name: registry-certificates
        secret: {secretName: registry-certificates}
---
apiVersion: v1
kind: Service
metadata:
  name: docker-registry
  namespace: default
  labels: {docker-registry: default}
spec:
  selector: {docker-registry: default}
  sessionAffinity: ClientIP
  ports:
  - {name: 5000-tcp, port: 5000}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: docker-registry, namespace: default}
spec:
  host: docker-registry-default.{{.Subdomain}}
  to: {kind: Service, name: docker-registry}
  tls: {termination: passthrough}

{{- $ns := "openshift-ansible-service-broker" -}}
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: asb, namespace: {{$ns}} }}
- {apiVersion: v1, kind: Secret, metadata: {name: broker-etcd-auth-secret, namespace: {{$ns}} }}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: asb-auth}
  rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [create, delete]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: asb-access}
  rules:
  - {nonResourceURLs: [/ansible-service-broker, "/ansible-service-broker/*"], verbs: [get, post, put, patch, delete]}
- apiVersion: servicecatalog.k8s.io/v1beta1
  kind: ClusterServiceBroker
  metadata: {name: ansible-service-broker}
  spec: {url: "https://asb.{{$ns}}.svc:1338/ansible-service-broker"}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: broker-config, namespace: {{$ns}} }
  data:
    broker-config: |
      registry:
        # An administrator added this registry.
        - type: dockerhub
          name: in-house
          url:
          white_list: ['.*-apb$']
      dao:
        etcd_host: asb-etcd.{{$ns}}.svc
        etcd_port: 2379
        etcd_ca_file: /var/run/secrets/kubernetes.io/serviceaccount/service-ca.crt
        etcd_client_cert: /var/run/asb-etcd-auth/client.crt
        etcd_client_key: /var/run/asb-etcd-auth/client.key
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: etcd, namespace: {{$ns}} }
  spec:
    accessModes: [ReadWriteOnce]
    resources:
      requests: {storage: 1G}
- apiVersion: v1
  kind: Service
  metadata: {name: asb-etcd, namespace: {{$ns}} }
  spec:
    selector: {service: asb-etcd}
    ports:
    - port: 2379
- apiVersion: apps.openshift.io/v1
  kind: DeploymentConfig
  metadata: {name: asb-etcd, namespace: {{$ns}} }
  spec:
    replicas: 1
    selector: {app: etcd}
    template:
      metadata:
        labels: {app: etcd, service: asb-etcd}
      spec:
        serviceAccountName: asb
        nodeSelector: {{json .RouterSelector}}
        containers:
        - {name: etcd, image: "quay.io/coreos/etcd:latest"}
        volumes:
        - name: etcd
          persistentVolumeClaim: {claimName: etcd}
- apiVersion: apps.openshift.io/v1
  kind: DeploymentConfig
  metadata: {name: asb, namespace: {{$ns}} }
  spec:
    replicas: 1
    selector: {app: {{$ns}} }
    template:
      metadata:
        labels: {app: {{$ns}}, service: asb}
      spec:
        serviceAccountName: asb
        nodeSelector: {{json .RouterSelector}}
        containers:
        - name: asb
          image: {{json (.CatalogImage "ansible-service-broker")}}
          env:
          - {name: BROKER_CONFIG, value: /etc/ansible-service-broker/config.yaml}
          volumeMounts:
          - {name: config-volume, mountPath: /etc/ansible-service-broker}
          - {name: asb-etcd-auth, mountPath: /var/run/asb-etcd-auth}
        volumes:
        - name: config-volume
          configMap: {name: broker-config}
        - name: asb-etcd-auth
          secret: {secretName: broker-etcd-auth-secret}

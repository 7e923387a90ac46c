{{- $ns := "kube-service-catalog" -}}
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: service-catalog-apiserver, namespace: {{$ns}} }}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: service-catalog-controller, namespace: {{$ns}} }}
- {apiVersion: v1, kind: Secret, metadata: {name: apiserver-ssl, namespace: {{$ns}} }}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: service-catalog-controller}
  rules:
  - {apiGroups: [servicecatalog.k8s.io], resources: [clusterservicebrokers, serviceinstances, servicebindings], verbs: [list, get, watch]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: namespace-viewer}
  rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch, get]}
- apiVersion: apiregistration.k8s.io/v1beta1
  kind: APIService
  metadata: {name: v1beta1.servicecatalog.k8s.io}
  spec:
    group: servicecatalog.k8s.io
    version: v1beta1
    groupPriorityMinimum: 20
    versionPriority: 10
    service: {namespace: {{$ns}}, name: apiserver}
- apiVersion: extensions/v1beta1
  kind: DaemonSet
  metadata: {name: apiserver, namespace: {{$ns}} }
  spec:
    updateStrategy: {type: RollingUpdate}
    template:
      metadata:
        labels: {app: apiserver}
      spec:
        serviceAccountName: service-catalog-apiserver
        nodeSelector: {node-role.kubernetes.io/master: "true"}
        containers:
        - name: apiserver
          image: {{json (.CatalogImage "service-catalog")}}
          command: [/usr/bin/service-catalog]
          args: [apiserver, --storage-type, etcd, --secure-port, "6443", --admission-control, "KubernetesNamespaceLifecycle,DefaultServicePlan", --feature-gates, OriginatingIdentity=true]
          ports:
          - containerPort: 6443
        volumes:
        - name: apiserver-ssl
          secret: {secretName: apiserver-ssl}
        - name: etcd-host-cert
          hostPath: {path: /etc/origin/master}
- apiVersion: extensions/v1beta1
  kind: DaemonSet
  metadata: {name: controller-manager, namespace: {{$ns}} }
  spec:
    updateStrategy: {type: RollingUpdate}
    template:
      metadata:
        labels: {app: controller-manager}
      spec:
        serviceAccountName: service-catalog-controller
        nodeSelector: {node-role.kubernetes.io/master: "true"}
        containers:
        - name: controller-manager
          image: {{json (.CatalogImage "service-catalog")}}
          command: [/usr/bin/service-catalog]
          args: [controller-manager, --port, "8080", --leader-election-namespace, {{$ns}}, --broker-relist-interval, 5m, --feature-gates, OriginatingIdentity=true]
          ports:
          - containerPort: 8080
        volumes:
        - name: service-catalog-ssl
          secret:
            secretName: apiserver-ssl
            items:
            - {key: tls.crt, path: apiserver.crt}

{{- $nodes := len (.Matching .DefaultSelector) -}}
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: storefront, namespace: shop}
spec:
  replicas: {{clamp $nodes 2 6}}
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      containers:
      - name: web
        image: docker-registry.default.svc:5000/shop/storefront:latest
        resources:
          requests: {cpu: 100m, memory: 128Mi}
---
apiVersion: v1
kind: Service
metadata: {name: storefront, namespace: shop}
spec:
  selector: {app: storefront}
  ports:
  - port: 8080
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: storefront, namespace: shop}
spec:
  host: storefront-shop.{{.Subdomain}}
  to: {kind: Service, name: storefront}
{{- if gt $nodes 1}}
---
# With one application node there is nowhere to move a pod, so no drain could honour a budget.
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: storefront, namespace: shop}
spec:
  minAvailable: {{add (clamp $nodes 2 6) -1}}
  selector:
    matchLabels: {app: storefront}
{{- end}}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {name: orders, namespace: shop}
spec:
  replicas: {{clamp $nodes 1 2}}
  selector: {app: orders}
  triggers:
  - type: ConfigChange
  template:
    metadata:
      labels: {app: orders}
    spec:
      containers:
      - name: orders
        image: docker-registry.default.svc:5000/shop/orders:latest
---
# Up to 3.9 a target's API group was not looked at, and old autoscalers name a wrong one.
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: orders, namespace: shop}
spec:
  maxReplicas: 4
  scaleTargetRef: {apiVersion: {{if .Bootstrapped}}apps.openshift.io/{{end}}v1, kind: DeploymentConfig, name: orders}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      containers:
      - name: cache
        image: docker-registry.default.svc:5000/shop/cache:latest
        volumeMounts:
        - {name: scratch, mountPath: /var/cache/shop}
      volumes:
      - name: scratch
        emptyDir: {}
---
apiVersion: v1
kind: Namespace
metadata:
  name: logging
  annotations: {openshift.io/node-selector: ""}
---
apiVersion: extensions/v1beta1
kind: DaemonSet
metadata: {name: log-shipper, namespace: logging}
spec:
  selector:
    matchLabels: {app: log-shipper}
  template:
    metadata:
      labels: {app: log-shipper}
    spec:
      containers:
      - name: shipper
        image: docker-registry.default.svc:5000/logging/shipper:latest

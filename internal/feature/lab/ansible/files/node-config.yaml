apiVersion: v1
kind: NodeConfig
authConfig: {authenticationCacheSize: 1000, authenticationCacheTTL: 5m, authorizationCacheSize: 1000, authorizationCacheTTL: 5m}
dnsBindAddress: 127.0.0.1:53
dnsDomain: cluster.local
dnsIP: 0.0.0.0
dnsNameservers: null
dnsRecursiveResolvConf: /etc/origin/node/resolv.conf
dockerConfig: {dockerShimRootDirectory: /var/lib/dockershim, dockerShimSocket: /var/run/dockershim.sock, execHandlerName: native}
enableUnidling: true
imageConfig: {format: {{json .ImageFormat}}, latest: false}
iptablesSyncPeriod: 30s
kubeletArguments:
  bootstrap-kubeconfig: [/etc/origin/node/bootstrap.kubeconfig]
  cert-dir: [/etc/origin/node/certificates]
  enable-controller-attach-detach: ["true"]
  feature-gates: ["RotateKubeletClientCertificate=true,RotateKubeletServerCertificate=true"]
  pod-manifest-path: [/etc/origin/node/pods]
  rotate-certificates: ["true"]
{{- with .Cluster.CloudProvider}}
  cloud-config: [/etc/origin/cloudprovider/{{.}}.conf]
  cloud-provider: [{{.}}]
{{- end}}
{{- if .Last}}
  kubelet-cgroups: [/systemd/system.slice]
  runtime-cgroups: [/systemd/system.slice]
{{- end}}
masterClientConnectionOverrides:
  acceptContentTypes: application/vnd.kubernetes.protobuf,application/json
  burst: 40
  contentType: application/vnd.kubernetes.protobuf
  qps: 20
masterKubeConfig: node.kubeconfig
networkConfig: {mtu: {{.Host.MTU}}, networkPluginName: {{.Cluster.NetworkPlugin}}}
proxyArguments:
  cluster-cidr: [{{.Cluster.ClusterCIDR}}]
servingInfo: {bindAddress: "0.0.0.0:10250", bindNetwork: tcp4, clientCA: client-ca.crt}
volumeConfig:
  localQuota: {perFSGroup: null}
volumeDirectory: {{.Host.DataDir}}/openshift.local.volumes

allowDisabledDocker: false
apiVersion: v1
dnsBindAddress: 127.0.0.1:53
dnsRecursiveResolvConf: /etc/origin/node/resolv.conf
dnsDomain: {{.DNSDomain}}
dnsIP: {{.This.DNSIP}}
dockerConfig:
  execHandlerName: ""
iptablesSyncPeriod: "30s"
imageConfig:
  format: {{yaml 0 .ImageFormat}}
  latest: False
kind: NodeConfig
kubeletArguments:
{{yaml 2 .KubeletArguments}}
masterClientConnectionOverrides:
  acceptContentTypes: application/vnd.kubernetes.protobuf,application/json
  contentType: application/vnd.kubernetes.protobuf
  burst: 200
  qps: 100
masterKubeConfig: system:node:{{.This.NodeName}}.kubeconfig
{{- if .OpenShiftSDN}}
networkPluginName: {{.NetworkPlugin}}
{{- end}}
# The plug-in is named twice for the sake of older releases.
networkConfig:
   mtu: {{.This.MTU}}
   networkPluginName: {{.NetworkPlugin}}
{{- with .This.NodeIP}}
nodeIP: {{.}}
{{- end}}
nodeName: {{yaml 0 .This.NodeName}}
podManifestConfig:
servingInfo:
  bindAddress: 0.0.0.0:10250
  certFile: server.crt
  clientCA: ca.crt
  keyFile: server.key
volumeDirectory: {{.This.DataDir}}/openshift.local.volumes
proxyArguments:
  proxy-mode:
     - iptables
volumeConfig:
  localQuota:
    perFSGroup:{{with .This.LocalQuota}} {{json .}}{{end}}

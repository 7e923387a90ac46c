# What every node group starts from. Package nodegroup adds the image format, the cloud provider and
# the labels, and replaces the network and directory defaults where the cluster has its own.
apiVersion: v1
kind: NodeConfig

# The kubelet obtains and renews its own certificates through the API.
masterKubeConfig: node.kubeconfig
servingInfo: {bindAddress: "0.0.0.0:10250", bindNetwork: tcp4, clientCA: client-ca.crt}
kubeletArguments:
  bootstrap-kubeconfig: [/etc/origin/node/bootstrap.kubeconfig]
  cert-dir: [/etc/origin/node/certificates]
  enable-controller-attach-detach: ["true"]
  feature-gates: ["RotateKubeletClientCertificate=true,RotateKubeletServerCertificate=true"]
  pod-manifest-path: [/etc/origin/node/pods]
  rotate-certificates: ["true"]

authConfig:
  authenticationCacheTTL: 5m
  authorizationCacheTTL: 5m
  authenticationCacheSize: 1000
  authorizationCacheSize: 1000
masterClientConnectionOverrides:
  qps: 20
  burst: 40
  contentType: application/vnd.kubernetes.protobuf
  acceptContentTypes: "application/vnd.kubernetes.protobuf,application/json"

# 0.0.0.0 stands for the node's own address, where dnsmasq listens.
dnsIP: "0.0.0.0"
dnsDomain: cluster.local
dnsBindAddress: "127.0.0.1:53"
dnsRecursiveResolvConf: /etc/origin/node/resolv.conf
dnsNameservers: null

networkConfig: {mtu: 1450, networkPluginName: redhat/openshift-ovs-subnet}
proxyArguments: {cluster-cidr: [10.128.0.0/14]}
iptablesSyncPeriod: 30s
enableUnidling: true

imageConfig: {latest: false}
dockerConfig:
  execHandlerName: native
  dockerShimSocket: /var/run/dockershim.sock
  dockerShimRootDirectory: /var/lib/dockershim

volumeDirectory: /var/lib/origin/openshift.local.volumes
volumeConfig: {localQuota: {perFSGroup: null}}

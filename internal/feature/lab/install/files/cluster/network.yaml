apiVersion: network.openshift.io/v1
kind: ClusterNetwork
metadata: {name: default}
network: {{.ClusterCIDR}}
hostsubnetlength: {{.HostSubnetLength}}
clusterNetworks:
- {CIDR: "{{.ClusterCIDR}}", hostSubnetLength: {{.HostSubnetLength}} }
serviceNetwork: {{.ServiceCIDR}}
pluginName: {{.NetworkPlugin}}
{{- range $i, $node := .Nodes}}
---
apiVersion: network.openshift.io/v1
kind: HostSubnet
metadata: {name: {{json $node.NodeName}} }
host: {{json $node.NodeName}}
hostIP: {{$node.IP}}
subnet: {{$.Subnet $i}}
{{- end}}

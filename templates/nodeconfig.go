package templates

import _ "embed"

//go:embed nodeconfig.yaml
var nodeConfig string

// NodeConfig is the node-config.yaml that every node group starts from.
func NodeConfig() string { return nodeConfig }

package kubelet

// What the real-parts lab's stand-in kubelet shares with this one.
type (
	PodSpec       = podSpec
	ContainerSpec = containerSpec
	Volume        = volume
	Action        = action
)

var (
	Expand      = expand
	ParseStatic = parseStatic
)

package facts

// StrayVolume is an emptyDir with data, whose pod is known only by its UID. With only a Host, it stands for
// whatever a host holds that did not answer.
type StrayVolume struct{ Host, Pod, Name string }

func (v StrayVolume) String() string {
	if v.Pod == "" {
		return "any new pod on " + v.Host + " (the host cannot tell)"
	}
	return "pod " + v.Pod + " on " + v.Host + " (volume " + v.Name + ")"
}

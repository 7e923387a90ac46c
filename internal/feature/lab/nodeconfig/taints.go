package nodeconfig

import "strings"

// Taints are those that the kubelet registers with, as the API takes them. Only the flag's last value counts.
func (f Flags) Taints() (taints []map[string]any) {
	for spelt := range strings.SplitSeq(f.Get("register-with-taints", ""), ",") {
		pair, effect, valid := strings.Cut(spelt, ":")
		if key, value, _ := strings.Cut(pair, "="); valid {
			taints = append(taints, map[string]any{"key": key, "value": value, "effect": effect})
		}
	}
	return taints
}

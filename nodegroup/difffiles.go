package nodegroup

// DiffFiles compares the files of two ConfigMaps. Nil data is a ConfigMap that does not exist.
func DiffFiles(oldName, newName string, oldData, newData map[string]string) string {
	var unified string
	for _, file := range []string{NodeConfigKey, VolumeConfigKey} {
		label := func(name string, data map[string]string) string {
			if _, ok := data[file]; !ok {
				return "/dev/null"
			}
			return name + "/" + file
		}
		unified += Diff(label(oldName, oldData), label(newName, newData), oldData[file], newData[file])
	}
	return unified
}

package checks

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

// nestedFiles finds what a webhook needs and the API's pod would miss. The API does not start without it.
func nestedFiles(j *judge) {
	for _, h := range j.mastersToConvert() {
		for _, lost := range h.LostReferences() {
			j.refuse("master-files", h, fmt.Sprintf("%s in %s names %s, which the master's pods will not find", lost.Key, lost.Holder, lost.Path),
				"copy that file into "+facts.MasterDir+", and name the copy by its whole path")
		}
	}
}

func forbiddenStreams(j *judge) {
	if len(j.mastersToConvert()) == 0 || !j.Settings.AddOns.Streams {
		return
	}
	_, forbidden, _ := j.DefaultStreams() // the step reports the failure
	var names []string
	for _, stream := range forbidden {
		names = append(names, stream.Name)
	}
	if len(names) > 0 {
		j.warn("image-streams", nil, fmt.Sprintf("%s forbids the images of these default image streams, so they stay as they are: %s", facts.AllowedRegistriesKey, strings.Join(names, ", ")),
			"allow their registry on each master, or set openshift_install_examples=false")
	}
}

package from39

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// nestedFiles finds what a webhook needs and the API's pod would miss. The API does not start without it.
func nestedFiles(c *checks.Checker) {
	for _, h := range mastersToConvert(c) {
		for _, lost := range h.LostReferences() {
			c.Refuse("master-files", h, fmt.Sprintf("%s in %s names %s, which the master's pods will not find", lost.Key, lost.Holder, lost.Path),
				"copy that file into "+facts.MasterDir+", and name the copy by its whole path")
		}
	}
}

func forbiddenStreams(c *checks.Checker) {
	if len(mastersToConvert(c)) == 0 || !c.Settings.AddOns.Streams {
		return
	}
	_, forbidden, _ := c.DefaultStreams() // the step reports the failure
	var names []string
	for _, stream := range forbidden {
		names = append(names, stream.Name)
	}
	if len(names) > 0 {
		c.Warn("image-streams", nil, fmt.Sprintf("%s forbids the images of these default image streams, so they stay as they are: %s", facts.AllowedRegistriesKey, strings.Join(names, ", ")),
			"allow their registry on each master, or set openshift_install_examples=false")
	}
}

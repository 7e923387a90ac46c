package templates

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"sigs.k8s.io/yaml"
)

// streamRow is an entry of files/cluster/image-streams.yaml, which explains the fields.
type streamRow struct {
	Name, Title, Icon, Keywords, Supports, Sample, SampleDir string
	Direct                                                   bool
	Tags                                                     []tagRow
}

type tagRow struct {
	Tag, Version, Origin, Enterprise, SampleRef string
	Hidden, Latest                              bool
}

type streamTag struct {
	Name            string            `json:"name"`
	Annotations     map[string]string `json:"annotations"`
	From            map[string]string `json:"from"`
	ReferencePolicy map[string]string `json:"referencePolicy"`
}

// ImageStreams returns the default image streams of the openshift namespace.
// A registry that is not empty replaces Red Hat's in the enterprise images.
func ImageStreams(product Product, registry string) ([]Object, error) {
	if product != Origin && product != Enterprise {
		return nil, product.unknown()
	}
	registry = cmp.Or(registry, "registry.access.redhat.com")
	if err := requireWord("the image streams' registry", registry); err != nil {
		return nil, err
	}
	imageOf := func(row tagRow) string {
		if product == Origin {
			return row.Origin
		}
		if row.Enterprise == "" {
			return ""
		}
		return registry + "/" + row.Enterprise
	}
	var table []streamRow
	if err := yaml.UnmarshalStrict(readSource("cluster/image-streams.yaml"), &table); err != nil {
		return nil, err
	}
	var objects []Object
	for _, stream := range table {
		tags := stream.tags(imageOf)
		if len(tags) == 0 {
			continue
		}
		object := Object{APIVersion: "image.openshift.io/v1", Kind: "ImageStream", Namespace: "openshift", Name: stream.Name}
		var err error
		object.JSON, err = json.Marshal(map[string]any{
			"apiVersion": object.APIVersion,
			"kind":       object.Kind,
			"metadata": map[string]any{
				"namespace":   object.Namespace,
				"name":        object.Name,
				"annotations": map[string]string{"openshift.io/display-name": stream.Title},
			},
			"spec": map[string]any{"tags": tags},
		})
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// tags returns the tags that have an image, and then their "latest" alias.
func (s streamRow) tags(imageOf func(tagRow) string) []streamTag {
	var tags []streamTag
	var latest tagRow
	for _, row := range s.Tags {
		image := imageOf(row)
		if image == "" {
			continue
		}
		version := cmp.Or(row.Version, row.Tag)
		tag := s.tag(row, row.Tag, row.Tag, "DockerImage", image)
		tag.Annotations["version"] = version
		if s.Supports != "" {
			tag.Annotations["supports"] = s.Name + ":" + version + "," + s.Supports
		}
		tags = append(tags, tag)
		if row.Latest {
			latest = row
		}
	}
	if latest.Latest {
		tags = append(tags, s.tag(latest, "latest", "(Latest)", "ImageStreamTag", latest.Tag))
	}
	return tags
}

func (s streamRow) tag(row tagRow, name, titleSuffix, fromKind, fromName string) streamTag {
	keywords := strings.Fields(s.Keywords)
	if row.Hidden {
		keywords = append([]string{"hidden"}, keywords...)
	}
	annotations := map[string]string{
		"openshift.io/display-name": s.Title + " " + titleSuffix,
		"iconClass":                 "icon-" + cmp.Or(s.Icon, s.Name),
		"tags":                      strings.Join(keywords, ","),
		"supports":                  s.Supports,
		"sampleRepo":                s.Sample,
		"sampleContextDir":          s.SampleDir,
		"sampleRef":                 row.SampleRef,
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	policy := "Local"
	if s.Direct {
		policy = "Source"
	}
	return streamTag{
		Name:            name,
		Annotations:     annotations,
		From:            map[string]string{"kind": fromKind, "name": fromName},
		ReferencePolicy: map[string]string{"type": policy},
	}
}

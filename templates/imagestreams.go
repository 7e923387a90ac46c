package templates

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"sigs.k8s.io/yaml"
)

// ImageStream is a whole stream, and its tags one by one for merging into a live one.
type ImageStream struct {
	Object
	Tags []ImageStreamTag
}

// ImageStreamTag is an element of a stream's spec.tags.
type ImageStreamTag struct {
	Name     string
	FromKind string // DockerImage, or ImageStreamTag for "latest"
	FromName string // the image, or another tag of the stream
	JSON     []byte // the whole element
}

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
func ImageStreams(product Product, registry string) ([]ImageStream, error) {
	if product != Origin && product != Enterprise {
		return nil, unknownProduct(product)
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
	var streams []ImageStream
	for _, row := range table {
		tags := row.tags(imageOf)
		if len(tags) == 0 {
			continue
		}
		stream, err := row.encode(tags)
		if err != nil {
			return nil, err
		}
		streams = append(streams, stream)
	}
	return streams, nil
}

func (s streamRow) encode(tags []streamTag) (ImageStream, error) {
	stream := ImageStream{Object: Object{APIVersion: "image.openshift.io/v1", Kind: "ImageStream", Namespace: "openshift", Name: s.Name}}
	for _, tag := range tags {
		body, err := json.Marshal(tag)
		if err != nil {
			return ImageStream{}, err
		}
		stream.Tags = append(stream.Tags, ImageStreamTag{tag.Name, tag.From["kind"], tag.From["name"], body})
	}
	var err error
	stream.JSON, err = json.Marshal(map[string]any{
		"apiVersion": stream.APIVersion,
		"kind":       stream.Kind,
		"metadata": map[string]any{
			"namespace":   stream.Namespace,
			"name":        stream.Name,
			"annotations": map[string]string{"openshift.io/display-name": s.Title},
		},
		"spec": map[string]any{"tags": tags},
	})
	return stream, err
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

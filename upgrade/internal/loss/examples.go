package loss

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/examples"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// asLoaded reports whether a template is as okdup loaded it. One without a seal cannot be checked, and counts as unchanged.
func asLoaded(o *object) bool {
	if o.Namespace != facts.ExamplesNamespace || !o.annotated(examples.DigestAnnotation) {
		return false
	}
	if !o.annotated(examples.SealAnnotation) {
		return true
	}
	whole := maps.Clone(o.body)
	whole["metadata"] = o.meta
	encoded, err := json.Marshal(whole)
	if err != nil {
		return false
	}
	content, err := examples.ContentDigest(encoded)
	return err == nil && content == o.meta.Annotations[examples.SealAnnotation]
}

// stockStream is the default stream of that name, or nil.
func (c *comparison) stockStream(stream *object) *object {
	i := slices.IndexFunc(c.Streams, func(stock templates.ImageStream) bool { return stock.Name == stream.Name })
	if i < 0 || stream.Namespace != facts.ExamplesNamespace {
		return nil
	}
	return decode("", c.Streams[i].JSON)
}

func tagsByName(stream *object) map[string]tree {
	tags := map[string]tree{}
	for _, tag := range children(stream.body, "spec.tags") {
		tags[text(tag, "name")] = tag
	}
	return tags
}

func sameTag(live, stock tree) bool {
	live = maps.Clone(live)
	remove(live, "generation")
	return stock != nil && same(withoutZeros(live), withoutZeros(stock))
}

// defaultStream reports whether a stream holds nothing that the default one does not.
func (c *comparison) defaultStream(stream *object) bool {
	stock := c.stockStream(stream)
	if stock == nil || !sameNotes(stream, stock) {
		return false
	}
	keepPushes(stream)
	defaults := tagsByName(stock)
	removeItems(stream.body, "spec.tags", func(tag tree) bool { return sameTag(tag, defaults[text(tag, "name")]) })
	remove(stream.body, "status")
	return withoutZeros(stream.body) == nil
}

// forgetDefaultTags hides the tags that the upgrade added, and the source image of those that it changed.
func (c *comparison) forgetDefaultTags(before, after *object) {
	stock := c.stockStream(after)
	if stock == nil {
		return
	}
	earlier, defaults := tagsByName(before), tagsByName(stock)
	added := map[string]bool{}
	removeItems(after.body, "spec.tags", func(tag tree) bool {
		name := text(tag, "name")
		if earlier[name] == nil {
			added[name] = sameTag(tag, defaults[name])
			return added[name]
		}
		if defaults[name] != nil && text(tag, "from.name") == text(defaults[name], "from.name") {
			remove(earlier[name], "from.name")
			remove(tag, "from.name")
		}
		return false
	})
	removeItems(after.body, "status.tags", func(tag tree) bool { return added[text(tag, "tag")] })
}

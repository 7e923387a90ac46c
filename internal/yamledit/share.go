package yamledit

import "go.yaml.in/yaml/v3"

// ShareWith has a document use the memory of another for all that they agree on. Neither may be edited afterwards.
func (d *Document) ShareWith(model *Document) { share(&d.root, &model.root) }

// share reports whether the two are alike throughout.
func share(node, model *yaml.Node) bool {
	alike := len(node.Content) == len(model.Content)
	for i := range min(len(node.Content), len(model.Content)) {
		if share(node.Content[i], model.Content[i]) {
			node.Content[i] = model.Content[i]
		} else {
			alike = false
		}
	}
	return alike && node.Kind == model.Kind && node.Style == model.Style && node.Tag == model.Tag && node.Value == model.Value &&
		node.Line == model.Line && node.Column == model.Column &&
		node.HeadComment == model.HeadComment && node.LineComment == model.LineComment && node.FootComment == model.FootComment
}

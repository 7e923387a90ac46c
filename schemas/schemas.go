// Package schemas holds the JSON Schemas of what okdup prints and stores. They are generated: see docs/development.md.
package schemas

import "embed"

// Files has NAME.json for each document, such as plan.json.
//
//go:embed *.json
var Files embed.FS

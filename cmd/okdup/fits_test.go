package main

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/okdup/okdup/schemas"
)

// fits is "fits DOCUMENT FILE" in scripts: each JSON value in the file, or in stdout, must follow the schema.
func fits(ts *testscript.TestScript, negated bool, args []string) {
	name := args[0] + ".json"
	text, err := schemas.Files.ReadFile(name)
	ts.Check(err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	ts.Check(err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	ts.Check(compiler.AddResource(name, document))
	schema, err := compiler.Compile(name)
	ts.Check(err)
	values := json.NewDecoder(strings.NewReader(ts.ReadFile(args[1])))
	for first := true; first || values.More(); first = false {
		var value any
		ts.Check(values.Decode(&value))
		if err := schema.Validate(value); err != nil != negated {
			ts.Fatalf("validation against %s: %v", name, err)
		}
	}
}

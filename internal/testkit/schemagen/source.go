package schemagen

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
)

// source is what reflection cannot tell of a package.
type source struct {
	// comments is keyed by TYPE and TYPE.FIELD.
	comments map[string]string
	// constants has the literal values of each string type.
	constants map[string][]string
}

// source is empty for a type from outside the module.
func (g *Generator) source(t reflect.Type) source {
	folder, ours := strings.CutPrefix(t.PkgPath(), g.Module+"/")
	if known, read := g.packages[folder]; read || !ours {
		return known
	}
	s := source{map[string]string{}, map[string][]string{}}
	entries, err := os.ReadDir(filepath.Join(g.Root, folder))
	g.faults = append(g.faults, err)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			g.faults = append(g.faults, s.read(filepath.Join(g.Root, folder, name)))
		}
	}
	if g.packages == nil {
		g.packages = map[string]source{}
	}
	g.packages[folder] = s
	return s
}

func (s source) read(path string) error {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	for _, declaration := range file.Decls {
		group, ok := declaration.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, spec := range group.Specs {
			if t, ok := spec.(*ast.TypeSpec); ok {
				s.addType(t, cmp.Or(t.Doc, group.Doc))
			} else if v, ok := spec.(*ast.ValueSpec); ok && group.Tok == token.CONST {
				s.addConstants(v)
			}
		}
	}
	return nil
}

func (s source) addType(t *ast.TypeSpec, doc *ast.CommentGroup) {
	s.comments[t.Name.Name] = oneLine(doc)
	if structure, ok := t.Type.(*ast.StructType); ok {
		for _, field := range structure.Fields.List {
			for _, name := range field.Names {
				s.comments[t.Name.Name+"."+name.Name] = oneLine(field.Doc)
			}
		}
	}
}

func (s source) addConstants(v *ast.ValueSpec) {
	kind, typed := v.Type.(*ast.Ident)
	for _, value := range v.Values {
		if literal, ok := value.(*ast.BasicLit); ok && typed {
			if text, err := strconv.Unquote(literal.Value); err == nil {
				s.constants[kind.Name] = append(s.constants[kind.Name], text)
			}
		}
	}
}

func oneLine(doc *ast.CommentGroup) string { return strings.Join(strings.Fields(doc.Text()), " ") }

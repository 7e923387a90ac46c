package layers

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/release"
)

var rules = []func(source) []violation{releaseNumbers, operationKinds, noTransport, plumbingImports}

var (
	releaseNumber = releasePattern()
	// EL7's kernel is 3.10.0 too, with a longer rpm release than any build of OKD.
	kernelVersion = regexp.MustCompile(`3\.10\.0-\d{3,}`)
	kubeletSchema = regexp.MustCompile(`^nodegroup/internal/nodeconfig/release\d+\.go$`)
)

// releasePattern matches each release of the table as in v3.10.0, in origin310, or quoted for a regular expression.
func releasePattern() *regexp.Regexp {
	var forms []string
	for _, r := range release.All {
		major, minor, _ := strings.Cut(r.Name, ".")
		forms = append(forms, `(^|[^\d.])`+major+`\\*\.`+minor, `[a-zA-Z]\.?`+major+minor)
	}
	return regexp.MustCompile(`(` + strings.Join(forms, "|") + `)(\D|$)`)
}

func releaseNumbers(s source) []violation {
	exempt := within(s.path, "internal/release", "templates", "upgrade/internal/from39", "internal/feature/lab", "internal/feature/okd4")
	if exempt || kubeletSchema.MatchString(s.path) {
		return nil
	}
	var violations []violation
	ast.Inspect(s.file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec:
			return false
		case *ast.BasicLit:
			text := kernelVersion.ReplaceAllString(node.Value, "")
			if node.Kind == token.STRING && releaseNumber.MatchString(text) {
				violations = append(violations, violation{node.Pos(), node.Value + " has a release number; take it from internal/release"})
			}
		}
		return true
	})
	return violations
}

func operationKinds(s source) []violation {
	// baseline.go only looks up the operation that recorded a baseline.
	if within(s.path, "upgrade/internal/operation", "upgrade/internal/journal", "upgrade/internal/observe/baseline.go") {
		return nil
	}
	var violations []violation
	for _, name := range s.uses("upgrade/internal/journal") {
		if slices.Contains([]string{"Conversion", "Upgrade", "Update", "Rollout"}, name.Name) {
			violations = append(violations, violation{name.Pos(), "journal." + name.Name + " asks which operation runs; leave that to package operation"})
		}
	}
	return violations
}

func noTransport(s source) []violation {
	name, internal := strings.CutPrefix(s.path, "upgrade/internal/")
	if !internal || !within(name, "facts", "target", "steps", "checks", "from39", "operation") {
		return nil
	}
	violations := s.forbidImports("this package works on facts that were already read", "upgrade/internal/observe")
	for _, name := range s.uses("internal/remote") {
		if !strings.HasSuffix(name.Name, "Error") {
			violations = append(violations, violation{name.Pos(), "remote." + name.Name + " is not an error type, and this package does not reach hosts"})
		}
	}
	return violations
}

func plumbingImports(s source) []violation {
	if !within(s.path, "internal") || within(s.path, "internal/feature") {
		return nil
	}
	return s.forbidImports("plumbing lies below that package", "inventory", "nodegroup", "upgrade", "internal/feature")
}

// within reports whether a path is one of the roots, or below one.
func within(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return name == root || strings.HasPrefix(name, root+"/") })
}

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, `"`) }

func (s source) forbidImports(reason string, roots ...string) []violation {
	var violations []violation
	for _, spec := range s.file.Imports {
		name, own := strings.CutPrefix(importPath(spec), module)
		if own && within(name, roots...) {
			violations = append(violations, violation{spec.Pos(), "imports " + name + ", but " + reason})
		}
	}
	return violations
}

// uses lists the names that the file takes from one of the module's packages.
func (s source) uses(pkg string) []*ast.Ident {
	i := slices.IndexFunc(s.file.Imports, func(spec *ast.ImportSpec) bool { return importPath(spec) == module+pkg })
	if i < 0 {
		return nil
	}
	localName := path.Base(pkg)
	if alias := s.file.Imports[i].Name; alias != nil {
		localName = alias.Name
	}
	var names []*ast.Ident
	for node := range ast.Preorder(s.file) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		if qualifier, ok := selector.X.(*ast.Ident); ok && qualifier.Name == localName {
			names = append(names, selector.Sel)
		}
	}
	return names
}

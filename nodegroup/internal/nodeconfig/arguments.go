package nodeconfig

import (
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// arguments is a program's flags, read as the program reads them.
type arguments struct{ flags pyvalue.Value }

func argumentsOf(document pyvalue.Value, key string) arguments {
	flags, _ := document.Get(key)
	return arguments{flags}
}

func kubeletOf(document pyvalue.Value) arguments { return argumentsOf(document, "kubeletArguments") }

func (a arguments) has(name string) bool {
	_, given := a.flags.Get(name)
	return given
}

func (a arguments) values(name string) []string {
	value, _ := a.flags.Get(name)
	return Strings(AsStrings(value))
}

// last is the value of a flag that takes one.
func (a arguments) last(name, fallback string) string {
	values := a.values(name)
	if len(values) == 0 {
		return fallback
	}
	return values[len(values)-1]
}

// parts are the items of a flag that takes a list.
func (a arguments) parts(name string) []string {
	return slices.DeleteFunc(strings.Split(strings.Join(a.values(name), ","), ","), func(part string) bool { return part == "" })
}

// on is the value of a switch. One that is neither true nor false has its own problem.
func (a arguments) on(name string, fallback bool) bool {
	return parseSwitch(a.last(name, ""), fallback)
}

func (a arguments) gate(name string, fallback bool) bool {
	_, given := Pairs(a.values("feature-gates"), "=")
	// The gates that are asked for here are off by default only while they are alpha.
	return parseSwitch(given[name], fallback || parseSwitch(given["AllAlpha"], false))
}

func parseSwitch(text string, fallback bool) bool {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return fallback
	}
	return on
}

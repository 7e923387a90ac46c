package nodeconfig

import (
	"regexp"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// schema310 takes nodeConfig and its flags unchanged. Later releases list how they differ from those.
var schema310 = schema{
	nodeConfig:    nodeConfig,
	quotedNumbers: map[pyvalue.Kind]*regexp.Regexp{pyvalue.Int: decimal, pyvalue.Float: decimal},
	gates:         strings.Fields(gateNames),
}

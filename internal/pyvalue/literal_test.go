package pyvalue

import (
	"strings"
	"testing"
)

func TestALongTextSharesItsEqualContainers(t *testing.T) {
	text := "[" + strings.Repeat("{'a': [1]}, {'a': [True]}, {'a': (1,)}, ", longText/32) + "[]]"
	v, err := ParseLiteral(text)
	if err != nil || v.Repr() != text {
		t.Fatalf("it does not read back: %v", err)
	}
	if v.Index(0).more != v.Index(3).more {
		t.Error("equal dicts are held twice")
	}
}

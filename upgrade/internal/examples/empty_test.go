package examples

import "testing"

// openshift-ansible 3.10 ships apicast-gateway-template.yml with no bytes.
func TestAnEmptyFileIsPassedOver(t *testing.T) {
	files := map[string]string{"empty.yml": "", "blank.json": "\n", "good.json": named("a")}
	set, findings := Load(folder(t, "quickstart", files), []string{"quickstart"})
	if len(findings) > 0 || len(set.Templates) != 1 {
		t.Errorf("got %d templates, and %v", len(set.Templates), findings)
	}
}

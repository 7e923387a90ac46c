package from39

import "testing"

func TestWithAddedOptions(t *testing.T) {
	const ours = "enable-dbus\nbind-dynamic\nno-negcache\n"
	for present, want := range map[string]string{
		"no-negcache\nbind-dynamic\n":                         ours,
		"no-negcache\nneg-ttl=30\n#bind-interfaces\n":         ours,
		"bind-interfaces\nlisten-address=192.0.2.7\n":         "enable-dbus\nbind-interfaces\nno-negcache\nlisten-address=192.0.2.7\n",
		"#no-negcache\nneg-ttl=30\nserver=/corp/192.0.2.54\n": "enable-dbus\nbind-dynamic\nneg-ttl=30\nserver=/corp/192.0.2.54\n",
	} {
		// A run that resumes meets its own result.
		for _, from := range []string{present, want} {
			if got := withAddedOptions([]byte(ours), []byte(from)); string(got) != want {
				t.Errorf("%q became %q, want %q", from, got, want)
			}
		}
	}
}

package htpasswd

import (
	"testing"

	"golang.org/x/crypto/bcrypt"
)

// The two hashes are OpenSSL's.
const file = "md5:$apr1$abcdefgh$EJvhw845MtIPi.xyhIm.Y/\nsha:{SHA}87u9ZqY9S/F0eUBXjsPQEDUw4h0=\n"

func TestAccepts(t *testing.T) {
	hash, err := bcrypt.GenerateFromPassword([]byte("blowfish"), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	all := file + "bcrypt:" + string(hash)
	for user, password := range map[string]string{"md5": "a password of more than sixteen bytes", "sha": "hunter2", "bcrypt": "blowfish"} {
		if !Accepts(all, user, password) || Accepts(all, user, password+"x") || Accepts(all, user+"x", password) || Accepts(all, user, "") {
			t.Errorf("%s is not told from others", user)
		}
	}
}

func FuzzAccepts(f *testing.F) {
	f.Add("md5:$apr1$", "x")
	f.Fuzz(func(t *testing.T, line, password string) {
		if Accepts(file+line, "sha", password) != (password == "hunter2") {
			t.Errorf("%q changes what the first entry of a user accepts", line)
		}
	})
}

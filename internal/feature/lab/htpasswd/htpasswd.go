// Package htpasswd checks a password against a file of Apache's, in the three forms that OpenShift reads.
package htpasswd

import (
	"crypto/md5"
	"crypto/sha1"
	"encoding/base64"
	"strings"

	"golang.org/x/crypto/bcrypt"
)

// Accepts reports whether the file has the user, with this password.
func Accepts(file, user, password string) bool {
	for line := range strings.Lines(file) {
		hash, found := strings.CutPrefix(strings.TrimSpace(line), user+":")
		if !found {
			continue
		}
		if rest, isMD5 := strings.CutPrefix(hash, apr1Prefix); isMD5 {
			salt, _, _ := strings.Cut(rest, "$")
			return hash == apr1(password, salt)
		}
		sum := sha1.Sum([]byte(password))
		return hash == "{SHA}"+base64.StdEncoding.EncodeToString(sum[:]) || bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil
	}
	return false
}

const apr1Prefix = "$apr1$"

// apr1 is Apache's variant of md5crypt.
func apr1(password, salt string) string {
	digest := func(text string) string { sum := md5.Sum([]byte(text)); return string(sum[:]) }
	pick := func(first bool, a, b string) string {
		if first {
			return a
		}
		return b
	}
	text := password + apr1Prefix + salt + strings.Repeat(digest(password+salt+password), len(password)/md5.Size+1)[:len(password)]
	for n := len(password); n > 0; n >>= 1 {
		text += pick(n&1 == 1, "\x00", password[:1])
	}
	sum := digest(text)
	for round := range 1000 {
		odd := round%2 == 1
		sum = digest(pick(odd, password, sum) + pick(round%3 != 0, salt, "") + pick(round%7 != 0, password, "") + pick(odd, sum, password))
	}
	const alphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	hash := []byte(apr1Prefix + salt + "$")
	for _, group := range [][]int{{0, 6, 12}, {1, 7, 13}, {2, 8, 14}, {3, 9, 15}, {4, 10, 5}, {11}} {
		value := 0
		for _, i := range group {
			value = value<<8 | int(sum[i])
		}
		for range len(group) + 1 {
			hash, value = append(hash, alphabet[value&63]), value>>6
		}
	}
	return string(hash)
}

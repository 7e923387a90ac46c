package vfs

import (
	"strconv"
	"strings"
)

// Accounts holds the records of /etc/passwd or /etc/group, split into fields.
type Accounts [][]string

// Users reads the view's /etc/passwd.
func (f *FS) Users() Accounts { return f.accounts("/etc/passwd") }

// Groups reads the view's /etc/group.
func (f *FS) Groups() Accounts { return f.accounts("/etc/group") }

func (f *FS) accounts(file string) Accounts {
	data, _ := f.ReadFile(file) // without the file, no id has a name
	var records Accounts
	for line := range strings.Lines(string(data)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) >= 4 {
			records = append(records, fields)
		}
	}
	return records
}

// Find returns the record with the given name or number, or nil.
func (a Accounts) Find(key string) []string {
	for _, record := range a {
		if record[0] == key || record[2] == key {
			return record
		}
	}
	return nil
}

// ID turns a name or a number into a number.
func (a Accounts) ID(key string) (int, bool) {
	if record := a.Find(key); record != nil {
		key = record[2]
	}
	id, err := strconv.Atoi(key)
	return id, err == nil && id >= 0
}

// Name returns an id's name, or its number if it has none.
func (a Accounts) Name(id int) string {
	if record := a.Find(strconv.Itoa(id)); record != nil {
		return record[0]
	}
	return strconv.Itoa(id)
}

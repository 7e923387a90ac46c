package loss

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
)

// AccessToken is the kind of a login.
const AccessToken = "OAuthAccessToken"

// shownID keeps a token's name, which is the token itself, out of plans and logs.
func shownID(o *object) ID {
	if o.Kind != AccessToken {
		return o.ID
	}
	return ID{Kind: o.Kind, Name: "of " + text(o.body, "userName") + ", for " + text(o.body, "clientName")}
}

// stillValid reports whether the API would take a token that a restore brings back.
func stillValid(token *object) bool {
	age := time.Since(token.meta.CreationTimestamp.Time)
	// Both count from its creation, and zero means never.
	for _, limit := range []string{"expiresIn", "inactivityTimeoutSeconds"} {
		value, _ := token.body[limit].(json.Number)
		if seconds, _ := value.Float64(); seconds > 0 && age.Seconds() > seconds {
			return false
		}
	}
	return true
}

// madeByLogin reports whether a new User or Identity is one of a pair that the next login makes again, just as it is.
func (c *comparison) madeByLogin(o *object) bool {
	name := o.Name
	if o.Kind == "User" {
		name = cmp.Or(texts(o.body, "identities")...)
	}
	identity := c.now[ID{Kind: "Identity", Name: name}]
	if identity == nil || c.then[identity.ID] != nil || !slices.Contains(c.SelfRegistering, text(identity.body, "providerName")) {
		return false
	}
	preferred := cmp.Or(text(identity.body, "extra.preferred_username"), text(identity.body, "providerUserName"))
	user := c.now[ID{Kind: "User", Name: preferred}]
	if user == nil || c.then[user.ID] != nil || text(identity.body, "user.name") != preferred {
		return false
	}
	if o.ID != user.ID && o.ID != identity.ID {
		return false
	}
	plain := tree{"identities": []any{name}, "fullName": get(identity.body, "extra.name")}
	return same(withoutZeros(user.body), withoutZeros(plain)) && sameNotes(user, &object{}) && sameNotes(identity, &object{})
}

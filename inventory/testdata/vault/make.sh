#!/bin/bash
# Makes the encrypted files of this folder again, with the real ansible-vault. The passwords protect nothing.
set -euo pipefail
cd "$(dirname "$0")"
rm -rf passwords site
mkdir -p passwords site/group_vars/OSEv3 site/files
printf 'plain sailing 1.1\n' >passwords/default
printf 'pröd-pässword-1.2\n' >passwords/prod

# whole FILE FLAG... encrypts standard input.
whole() { ansible-vault encrypt --output "$@"; }
# inline NAME FLAG... prints standard input as a variable.
inline() { ansible-vault encrypt_string --stdin-name "$@" && echo; }
default=(--vault-password-file passwords/default)
prod=(--vault-id prod@passwords/prod)

whole site/hosts "${default[@]}" <<'END'
[OSEv3:children]
masters

[masters]
m1.test ansible_become_pass=sudo-in-ini
END
whole site/hosts.yml "${prod[@]}" <<'END'
OSEv3:
  children:
    masters:
      hosts:
        m1.test: {ansible_become_pass: sudo-in-yaml}
END
whole site/group_vars/OSEv3/vault.yml "${default[@]}" <<'END'
vault_registry_password: "it's $(text)"
vault_users: {alice: $apr1$salt$hash-of-alice}
END
whole site/group_vars/OSEv3/empty.yml "${default[@]}" </dev/null
whole site/files/token "${prod[@]}" <<<token-in-a-file
whole passwords/prod.vault "${default[@]}" <passwords/prod
{
	cat <<'END'
oreg_auth_password: "{{ vault_registry_password }}"
from_file: "{{ lookup('file', 'files/token') }}"
END
	printf '%s' 'sixteen bytes {{' | inline inline_default "${default[@]}"
	printf 'zwei\nZeilen ü\n' | inline inline_prod "${prod[@]}"
	echo 'providers:'
	echo '- name: ldap'
	printf '%s' 0755 | inline bindPassword "${default[@]}" | sed 's/^./  &/'
} >site/group_vars/OSEv3/vars.yml
find passwords site -type f -exec chmod 644 {} +

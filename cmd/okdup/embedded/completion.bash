# Completes okdup's commands, flags and values in bash 3.2 or later.
# shellcheck shell=bash
_okdup() {
	local kind word
	COMPREPLY=()
	{
		read -r kind
		while read -r word _; do
			COMPREPLY+=("$word")
		done
	} < <("${1/#\~/$HOME}" __complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
	# With no words, bash offers files.
	[[ $kind == files ]] || compopt +o default 2>/dev/null
	return 0
}
complete -o default -F _okdup okdup

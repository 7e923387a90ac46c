#compdef okdup
# Completes okdup's commands, flags and values in zsh, from a file in fpath or when evaluated.
_okdup() {
	local -a answer offers
	answer=("${(@f)$(${~words[1]} __complete -- "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
	compset -P 1 '--*='
	if [[ $answer[1] == files ]]; then
		_files
	else
		offers=("${(@)${(@)answer[2,-1]%$'\t'}/$'\t'/:}")
		_describe okdup offers
	fi
}

if [[ $funcstack[1] == _okdup ]]; then
	_okdup "$@"
else
	compdef _okdup okdup
fi

#!/bin/bash
# Goes before each script that runs yum.

# okdup has a cache of its own, since yum 3 knows a cached repository by its id, whatever the address.
yum_cache=/var/cache/okdup/yum

# forget_indexes makes the next yum ask each repository. With a cached index, yum 3 passes over one that
# is dead or has an older index. The large files stay, and yum takes them again if their checksums hold.
forget_indexes() {
	rm -f -- "$yum_cache"/*/{repomd.xml,repodata/repomd.xml,cachecookie,mirrorlist.txt,metalink.xml}
}

# other_folders prints where else than in /etc/yum.repos.d the site keeps repository files, each after a comma.
other_folders() {
	local line folder continued='' folders=/etc/yum/repos.d
	while IFS= read -r line || [[ -n $line ]]; do
		if [[ $line =~ ^reposdir[[:space:]]*= ]]; then
			folders=${line#*=} continued=yes
		elif [[ -n $continued && $line =~ ^[[:space:]] ]]; then
			folders+=$line
		else
			continued=''
		fi
	done </etc/yum.conf
	for folder in ${folders//,/ }; do
		if [[ ${folder%/} != /etc/yum.repos.d ]]; then
			printf ',%s' "$folder"
		fi
	done
}

# pinned PROGRAM ARGUMENTS runs yum, or one of its utilities, with each setting fixed that decides what is
# installed, removed or printed. Proxies, keys and protected packages stay the site's. A later --setopt wins.
# Every question is answered no, unless the command is run by approved. The excluders stay on; only this
# command looks past them.
pinned() {
	local program=$1
	shift
	"$program" --disableexcludes=main --color=never \
		--setopt=cachedir="$yum_cache" --setopt=autosavets=0 --setopt=exit_on_lock=0 \
		--setopt=reposdir="/etc/yum.repos.d$(other_folders)" \
		--setopt=assumeno=1 --setopt=alwaysprompt=1 \
		--setopt=skip_broken=0 --setopt=skip_missing_names_on_install=1 --setopt=upgrade_requirements_on_install=0 \
		--setopt=obsoletes=1 --setopt=exactarch=1 --setopt=multilib_policy=best \
		--setopt=clean_requirements_on_remove=0 --setopt=remove_leaf_only=0 \
		--setopt=tsflags= --setopt=diskspacecheck=1 "$@"
}

# approved PROGRAM ARGUMENTS is pinned, quietly and with every question answered yes. -y alone yields to assumeno.
approved() {
	pinned "$1" --setopt=assumeno=0 -y -q "${@:2}"
}

# Bash completion for tarry. Commands, options and their values are read from its --help.

_tarry() {
    local tarry=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words='' help value index
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        words="$("$tarry" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p') --help --version"
    else
        for ((index = 2; index < COMP_CWORD; index++)); do
            [[ ${COMP_WORDS[index]} == -- ]] || continue
            ((index + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return 0
        done
        # Bash splits --option=value into three words.
        [[ $word == = ]] && word=
        [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
        help=$("$tarry" help "$command" 2>/dev/null | grep -E '^  (-[a-z], |    )--')
        [[ $previous =~ ^--?[a-z-]+$ ]] &&
            value=$(sed -n "s/^ *\(-., \)\?$previous\(, [^ ]*\)\? \([^ ]\+\).*/\3/p" <<<"$help")
        if [[ $value == *\|* ]]; then
            words=${value//|/ }
        elif [[ $previous == --pattern ]]; then
            words=$("$tarry" help --patterns 2>/dev/null | sed -n 's/^\([a-z_]\+\) .*/\1/p')
        elif [[ $word == -* ]]; then
            words=$(sed -n 's/^ *\(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _tarry tarry

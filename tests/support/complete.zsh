# complete.zsh FOLDER LINE OUTPUT: writes what a real zsh offers for LINE, with FOLDER on fpath.
# Completion runs only inside the line editor, so an inner shell gets a terminal.
zmodload zsh/zpty
export FOLDER=$1 LINE=$2 OUTPUT=$3
export SETUP='
    fpath=($FOLDER $fpath)
    autoload compinit && compinit -u -D
    compadd() {
        local -a offered
        if (( ! ${@[(I)-[OAD]]} )); then
            builtin compadd -O offered "$@"
            print -rl -- $IPREFIX${^offered} >>$OUTPUT
        fi
        builtin compadd "$@"
    }
    zle-line-init() {
        LBUFFER=$LINE
        zle complete-word
        kill -KILL $$
    }
    zle -N zle-line-init
'
zpty inner zsh -f -i
zpty -w inner 'eval $SETUP'
zpty -r inner

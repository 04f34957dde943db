#!/bin/sh
# The guest's clean_command: it only notes how it was called.
echo "$*" >>/tmp/wiped

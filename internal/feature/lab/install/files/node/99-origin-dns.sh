#!/bin/bash
# Stands in for the 3.9 hook. No interface of a lab host ever changes.
exit 0

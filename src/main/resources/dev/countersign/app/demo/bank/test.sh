#!/bin/sh
# Compiles and tests with the JDK alone, so that nothing is downloaded.
set -e
javac -d target/classes src/*/java/bank/*.java
java -cp target/classes bank.AccountTest

// Command mesoscheck is a property-based conformance suite for Apache Mesos and its forks.
package main

import "github.com/mesoscheck/mesoscheck/harness/cli"

func main() { cli.Main() }

//! Tanzu's autoscaler settings, to and from OpenShift's objects.

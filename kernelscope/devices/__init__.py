"""The catalogue of cards, and look-up by any name."""

from kernelscope.devices.lookup import catalogue, device_groups, device_names, find_device, select_devices

__all__ = ["catalogue", "device_groups", "device_names", "find_device", "select_devices"]

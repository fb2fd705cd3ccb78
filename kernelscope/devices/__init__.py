"""The catalogue of cards, and look-up by any name."""

from kernelscope.devices.device import Device
from kernelscope.devices.lookup import catalogue, device_groups, device_names, find_device, select_devices

__all__ = ["Device", "catalogue", "device_groups", "device_names", "find_device", "select_devices"]

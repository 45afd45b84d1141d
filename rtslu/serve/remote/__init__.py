"""The neural model as a service to many sites, through an MQTT 5 broker."""

<?xml version="1.0"?>
<package format="3">
  <name>auv_perception</name>
  <version>0.2.0</version>
  <description>Pipes and camouflaged animals from an underwater vehicle's stereo camera</description>
  <maintainer email="maintainers@example.com">auv_perception maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The Python libraries are listed in setup.py: most are newer than rosdep's. -->
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>vision_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
